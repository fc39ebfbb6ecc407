"""The Kaldi engine. Only `native` loads kaldi-active-grammar, and it runs in a process of its own."""
