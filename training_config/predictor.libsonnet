// The predictors. `paper_*` follow appendix A.1 and need a GPU; `small_*` train on a laptop.
local roberta = 'FacebookAI/roberta-large';

local common(reader, batch_size) = {
  // `data: null` is the official download. Override it with an archive or a folder.
  dataset_reader: { type: reader, data: null },
  train_data_path: 'train',
  validation_data_path: 'dev',
  data_loader: { batch_sampler: { type: 'bucket', batch_size: batch_size } },
  trainer: { checkpointer: { keep_most_recent_by_count: 1 } },
};

{
  paper_classifier(reader):: common(reader, 8) {
    dataset_reader+: {
      tokenizer: { type: 'pretrained_transformer', model_name: roberta, max_length: 512 },
      token_indexers: { tokens: { type: 'pretrained_transformer', model_name: roberta } },
    },
    model: {
      type: 'basic_classifier',
      text_field_embedder: {
        token_embedders: { tokens: { type: 'pretrained_transformer', model_name: roberta } },
      },
      namespace: 'tags',
      seq2vec_encoder: { type: 'bert_pooler', pretrained_model: roberta, dropout: 0.1 },
    },
    trainer+: {
      num_epochs: 5,
      optimizer: { type: 'huggingface_adamw', lr: 2e-5, weight_decay: 0.1 },
      learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.06 },
    },
  },

  // A mean of word vectors, learned from nothing.
  small_classifier(reader):: common(reader, 32) {
    dataset_reader+: {
      token_indexers: { tokens: { type: 'single_id', lowercase_tokens: true } },
      max_tokens: 400,
    },
    vocabulary: { min_count: { tokens: 2 } },
    model: {
      type: 'basic_classifier',
      text_field_embedder: { token_embedders: { tokens: { type: 'embedding', embedding_dim: 64 } } },
      seq2vec_encoder: { type: 'boe', embedding_dim: 64, averaged: true },
      dropout: 0.3,
    },
    trainer+: {
      num_epochs: 12,
      patience: 3,
      validation_metric: '+accuracy',
      optimizer: { type: 'adam', lr: 0.01 },
    },
  },

  multiple_choice(transformer=roberta, length_limit=512, batch_size=4, epochs=3, lr=1e-5)::
    common('race', batch_size) {
      dataset_reader+: { transformer_model_name: transformer, length_limit: length_limit },
      model: { type: 'transformer_mc', transformer_model: transformer },
      trainer+: {
        num_epochs: epochs,
        validation_metric: '-loss',
        optimizer: { type: 'huggingface_adamw', lr: lr, eps: 1e-8 },
        learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 100 },
      },
    },
}
