"""The labelling screen, and what people say there: labels, skips, flags and gold."""
