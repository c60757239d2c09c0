"""One suite for every debugger. `language.py` says how to add one."""
