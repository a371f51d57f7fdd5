"""The only importers of the frameworks that promptoon works under."""
