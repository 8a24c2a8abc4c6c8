"""The spaCy components, and what stands between them and the networks."""
