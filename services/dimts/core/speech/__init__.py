"""From sound to words: acoustic model, language model, decoder and captions."""
