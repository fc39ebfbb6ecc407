"""The search engine: from what a person typed or said to ranked recordings and the moments in them."""
