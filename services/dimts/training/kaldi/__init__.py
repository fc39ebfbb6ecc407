"""Trains a Kaldi chain model and its decoding graph, by running Kaldi's programs."""
