"""One module for each language. Every subclass of `Language` here that names an adapter is tested."""
