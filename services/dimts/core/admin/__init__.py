"""What an operator does to a collection: status, retry, remove."""
