$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [scale, seed, only, download, mirror, gss_files, methods, experiments]
properties:
  scale:
    description: Names the output directories. Tables and figures of any scale except `paper` have a warning.
    type: string
    pattern: ^(?!(published|redrawn)$)[a-z0-9-]+$
  seed: {description: The master seed., type: integer, minimum: 0}
  only: {description: "The experiments to run; all of them if empty.", type: array, items: {type: string}}
  download: {description: "If false, experiments whose data files have no local copy are skipped.", type: boolean}
  mirror: {description: The base URL from which the real data are downloaded., type: string}
  gss_files: {description: Stata files to extract from instead of the surveys in the download manifest., type: array, items: {type: string}}
  verify:
    description: The number of the snapshot's fits to recompute, and the seed that samples them; null uses a random seed.
    type: object
    additionalProperties: false
    properties:
      sample: {type: integer, minimum: 1}
      seed: {type: [integer, "null"], minimum: 0}
  methods:
    type: object
    propertyNames: {pattern: "^(?!empty$)[A-Za-z0-9_-]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        estimator: {description: "A method's name, or `module:class`. By default, the key.", type: string}
        options: {description: The estimator's settings in every experiment., type: object}
        joins: {description: Experiments that this method is added to., type: array, items: {type: string}}
  experiments:
    type: object
    propertyNames: {pattern: "^[A-Za-z0-9_-]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [problems, methods, settings]
      properties:
        problems: {description: Replicates of each setting., type: integer, minimum: 1}
        batch: {description: Replicates per job. It has no effect on results., type: integer, minimum: 1}
        methods: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
        options: {description: Settings of estimators in this experiment., type: object, additionalProperties: {type: object}}
        common_options: {description: Settings of all its estimators., type: object}
        timed: {description: Each fit reserves all cores so that its runtime is comparable., type: boolean}
        common: {description: Options that all settings share., type: object}
        settings:
          description: For each setting, its `source` and that source's options. Null removes a setting.
          type: object
          minProperties: 1
          propertyNames: {type: string, pattern: "^[A-Za-z0-9_.-]+$"}
          additionalProperties: {type: [object, "null"]}
        bootstrap:
          type: object
          additionalProperties: false
          required: [runs]
          properties:
            runs: {type: integer, minimum: 1}
            rows: {description: "Rows per resample; by default 63% of them, or all with `repeats`.", type: integer, minimum: 1}
            repeats: {description: "Sample with replacement, as the papers do. Duplicate rows can cause false edges.", type: boolean}
