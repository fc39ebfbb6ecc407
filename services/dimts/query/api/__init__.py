"""The partners' API: its methods, written once, and their HTTP form."""
