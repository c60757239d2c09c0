"""Replies as a person reads them. A renderer yields lines of styled text, and knows nothing of the session."""
