"""The ablation study of Shao, Wan & Wang (2019), repeated with seeds and intervals. Start at `cli.py`."""
