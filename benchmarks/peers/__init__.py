"""Other libraries beside ours. The `run_*` scripts import nothing of this project and run in the peers' environment."""
