"""The last stage. The declared type gives each token its value, and a token with two meanings is refused."""
