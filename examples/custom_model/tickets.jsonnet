{
  dataset_reader: { type: 'tickets' },
  train_data_path: 'tickets.jsonl',
  model: {
    type: 'router',
    embedder: { token_embedders: { ids: { type: 'embedding', embedding_dim: 16 } } },
  },
  data_loader: { batch_size: 12 },
  trainer: { num_epochs: 30, optimizer: { type: 'adam', lr: 0.02 } },
}
