// The paper's scale: RoBERTa-large, T5-base and the full data sets. It needs a GPU.
local editors = import '../training_config/editor.libsonnet';

// `folder` holds RACE.tar.gz. The other two data sets are downloaded.
function(folder) (import 'plan.libsonnet') {
  data:: { imdb: null, newsgroups: null, race: folder + '/RACE.tar.gz' },
  predictor_configs:: {
    imdb: import '../training_config/predictor_imdb.jsonnet',
    newsgroups: import '../training_config/predictor_newsgroups.jsonnet',
    race: import '../training_config/predictor_race.jsonnet',
  },
  editor_config(task):: editors.paper(task, null),
  // Appendix A.2 has larger batches for these two tasks with gold labels.
  editors+: {
    [name]+: { data_loader+: { batch_sampler+: { batch_size: if name[0:4] == 'race' then 6 else 8 } } }
    for name in ['newsgroups_gold_grad', 'newsgroups_gold_rand', 'race_gold_grad', 'race_gold_rand']
  },
  rows:: 250,
  artifact_rows:: 3000,
  artifact_variant:: 'pred_grad',
  variants:: {
    imdb: $.table_1 + $.table_2,
    newsgroups: $.table_1,
    race: [variant for variant in $.table_1 if variant != 'no_finetune'],
  },
  fluency: { path: 'google-t5/t5-base', context: 380, rows: 250 },
}
