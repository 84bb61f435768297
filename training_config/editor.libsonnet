// Stage 1, in two recipes. Each takes the data set's reader and the predictor's path.
local common(reader, predictor) = {
  dataset_reader: {
    type: 'mice_infilling',
    reader: reader,
    data: null,  // the official download; or an archive, a folder or a file of rows
    classifier: { path: predictor },
    task: { label_map: {} },
    labels: 'predicted',  // or 'gold'
    masker: { type: 'gradient' },  // or 'random'
    use_label: true,
    validation_share: 0.25,
  },
  train_data_path: 'train',
  validation_data_path: 'validation',
  model: { type: 'mice_editor' },
  data_loader: { quiet: true, batch_sampler: { type: 'bucket', sorting_keys: ['infill'] } },
  trainer: { patience: 1, validation_metric: '-loss', checkpointer: { keep_most_recent_by_count: 1 } },
};

{
  // Sections 2.3 and A.2 of the paper. This needs a GPU.
  paper(reader, predictor, batch_size=4):: common(reader, predictor) {
    dataset_reader+: { mask_share: [0.2, 0.55] },
    model+: { model_name: 'google-t5/t5-base' },
    data_loader+: { batch_sampler+: { batch_size: batch_size } },
    trainer+: { num_epochs: 10, optimizer: { type: 'adam', lr: 1e-4 } },
  },

  // Short excerpts and small masks, which is what a search for small edits asks of an editor.
  small(reader, predictor, texts=3000):: common(reader, predictor) {
    dataset_reader+: {
      excerpt_words: 40,
      mask_share: [0.03, 0.3],
      masks_per_text: 2,
      max_texts: texts,
      max_validation_texts: 100,
    },
    model+: { model_name: 'google-t5/t5-small', dropout: 0, train_embeddings: false },
    data_loader+: { batch_sampler+: { batch_size: 16 } },
    trainer+: {
      num_epochs: 1,
      optimizer: { type: 'adam', lr: 1e-3 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.05 },
      grad_norm: 1.0,
      checkpointer+: { save_every_num_seconds: 180 },
    },
  },
}
