"""Any Transformers CTC model, from a hub or a folder. Needs the `hub` extra."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
import transformers

from dimts.core.audio.samples import RATE, SAMPLES_PER_MS, Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.transcript import Lattice, Word
from dimts.core.speech.engine import Scores
from dimts.core.speech.letter_scores import LetterReader
from dimts.core.speech.readable import readable


class HubEngine:
    def __init__(self, location: str, name: str, threads: int) -> None:
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        try:
            self._features = transformers.AutoFeatureExtractor.from_pretrained(location)
            tokenizer = transformers.AutoTokenizer.from_pretrained(location)
            model = transformers.AutoModelForCTC.from_pretrained(location)
        except (OSError, ValueError, TypeError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InvalidError(f"cannot load {location} as a Transformers CTC model: {cause}") from error
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
        self._turn = threading.Lock()  # torch spreads one clip over all the threads itself
        self.name = name
        self.blank: int = tokenizer.pad_token_id
        shorter, longer = (len(self._scores(np.zeros(seconds * RATE, np.float32))) for seconds in (1, 5))
        self.frame_ms = round(4000 / (longer - shorter))
        units = tokenizer.convert_ids_to_tokens(list(range(model.config.vocab_size)))
        self._reader = LetterReader([unit or "" for unit in units], self.blank, self.frame_ms)

    def hear(self, samples: Samples) -> Scores:
        # The silence added makes up for the frames that the model's convolutions lose at the end.
        return self._scores(np.pad(samples, (0, RATE // 8)))[: len(samples) // (self.frame_ms * SAMPLES_PER_MS)]

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]:
        return self._reader.read(scores, start_ms)

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        return readable(words)

    def _scores(self, samples: Samples) -> Scores:
        inputs = self._features(samples, sampling_rate=RATE, return_tensors="pt")
        with self._turn, torch.inference_mode():
            logits = self._model(**inputs.to(self._model.device, self._model.dtype)).logits[0]
            return np.asarray(logits.float().log_softmax(dim=1).cpu().numpy(), np.float32)
