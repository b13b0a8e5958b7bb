"""What a model may know about a row, apart from any model."""
