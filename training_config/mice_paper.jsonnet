// Stage 2 as published (sections 2.4, 3.1 and appendix C). Pass it as --config.
{
  masker: { type: 'gradient', norm: 'l1' },
  searcher: { type: 'paper', rounds: 3, beam: 3, levels: 4, samples: 15, max_share: 0.55 },
  // The editor reads the whole text, as far as T5's 512 tokens go.
  editor: { top_k: 30, top_p: 0.95, context: 380 },
  language_model: null,
}
