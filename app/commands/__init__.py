"""The service's commands, which join `mesoforge` through entry points.

Each module imports the service only when its command runs, so that `--help` stays quick.
"""
