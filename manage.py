#!/usr/bin/env python
from scheddesk.__main__ import main

if __name__ == "__main__":
    main()
