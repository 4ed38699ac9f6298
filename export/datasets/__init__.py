"""Reading labelled data in the layouts that users have; see docs/datasets.md."""
