"""The Amharic language: letters, phonemes, numbers, morphology and Latin typing."""
