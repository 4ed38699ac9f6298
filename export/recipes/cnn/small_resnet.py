"""The survey's "standard ResNet", of which it gives only the size (Table 7).

That is 57.91 K parameters, and 193.3 M multiply-adds at 120 pixels. The widths are chosen to match
both; the layout is that of He et al. 2016 for CIFAR-10, with one block in each stage.
"""

from itertools import pairwise

from torch import nn

from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, residual_block

WIDTHS = (20, 32, 46)


def small_resnet(classes: int) -> nn.Sequential:
    halving_blocks = [residual_block(*widths, stride=2) for widths in pairwise(WIDTHS)]
    return nn.Sequential(
        Standardize(),
        convolutions(3, [(WIDTHS[0], 3, 1)]),
        residual_block(WIDTHS[0], WIDTHS[0]),
        *halving_blocks,
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        PreciseLinear(WIDTHS[-1], classes),
    )
