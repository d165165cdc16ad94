#!/usr/bin/env python
from shadowproject.cli import manage

if __name__ == "__main__":
    manage()
