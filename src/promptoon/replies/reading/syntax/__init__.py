"""The third stage. An answer in TOON, JSON, Markdown or CSV becomes one tree, with its tokens as written."""
