title: "spacy-debias"
description: >
  Train a text classifier, find the words it uses as stereotypes, and correct it by the paper's
  method and by the invariant method. The default data, `demo`, is synthetic.

vars:
  # demo (synthetic), or a public set: see assets/README.md.
  dataset: "demo"
  # A local folder that holds the public files. Empty means download them.
  source: ""
  backbone: "textcnn"
  seed: 0
  gpu_id: -1
  n_process: 1
  # More options for `spacy-debias fit`, such as "--scope gender,name".
  options: ""
  data: "assets/${vars.dataset}"
  run: "training/${vars.dataset}-${vars.backbone}-${vars.seed}"

directories: ["assets", "training", "packages"]

workflows:
  all: [data, convert, baseline, detect, train, calibrate, evaluate]

commands:
  - name: data
    help: "Generate the synthetic demo, or get and verify a public data set"
    script:
      - "python -m spacy_debias data ${vars.dataset} ${vars.data} '--source=${vars.source}' --overwrite"
    deps: ["spacy_debias/data/sources.tsv"]
    outputs: ["${vars.data}/train.jsonl", "${vars.data}/dev.jsonl", "${vars.data}/test.jsonl"]

  - name: convert
    help: "Check the data, tokenize it and record the run's settings"
    script:
      - >-
        python -m spacy_debias fit ${vars.data}/train.jsonl --dev ${vars.data}/dev.jsonl
        --test ${vars.data}/test.jsonl --output ${vars.run} --backbone ${vars.backbone}
        --seed ${vars.seed} --compare --convert-only --overwrite ${vars.options}
    deps: ["${vars.data}/train.jsonl", "${vars.data}/dev.jsonl", "${vars.data}/test.jsonl"]
    outputs: ["${vars.run}/work/run.json", "${vars.run}/work/corpus"]

  - name: baseline
    help: "Train the baseline classifier"
    script: ["python -m spacy_debias step baseline ${vars.run} --gpu-id ${vars.gpu_id}"]
    deps: ["${vars.run}/work/corpus", "spacy_debias/configs/${vars.backbone}.cfg"]
    outputs: ["${vars.run}/baseline"]

  - name: detect
    help: "Compute SHAP values over the training set, and rank the words"
    script:
      - "python -m spacy_debias step detect ${vars.run} --gpu-id ${vars.gpu_id} --n-process ${vars.n_process}"
    deps: ["${vars.run}/baseline", "spacy_debias/configs"]
    outputs: ["${vars.run}/work/detector-paper", "${vars.run}/work/detector-invariant"]

  - name: train
    help: "Train the fused model of each method"
    script: ["python -m spacy_debias step train ${vars.run} --gpu-id ${vars.gpu_id}"]
    deps:
      - "${vars.run}/work/detector-paper"
      - "${vars.run}/work/detector-invariant"
      - "spacy_debias/configs"
    outputs: ["${vars.run}/work/fused-paper", "${vars.run}/work/fused-invariant"]

  - name: calibrate
    help: "Choose sigma on dev, and save the debiased pipelines"
    script: ["python -m spacy_debias step calibrate ${vars.run} --gpu-id ${vars.gpu_id}"]
    deps: ["${vars.run}/work/fused-paper", "${vars.run}/work/fused-invariant"]
    outputs: ["${vars.run}/debiased"]

  - name: evaluate
    help: "Score on test, write the report, and print the table with the top words"
    script: ["python -m spacy_debias step evaluate ${vars.run} --gpu-id ${vars.gpu_id}"]
    deps: ["${vars.run}/debiased"]
    outputs: ["${vars.run}/metrics.json", "${vars.run}/report.html"]
    no_skip: true

  - name: package
    help: "Build a wheel of the debiased pipeline"
    script: ["python -m spacy_debias package ${vars.run}/debiased --output packages --overwrite"]
    deps: ["${vars.run}/debiased"]
    outputs: ["packages"]

  - name: benchmark
    help: "Run the comparisons that have no stored result, and write the tables in docs/"
    script:
      - "python -m benchmarks.compare '--source=${vars.source}'"
      - "python -m benchmarks.shortcuts '--source=${vars.source}'"
      - "python -m benchmarks.black_box '--source=${vars.source}'"
      - "python -m benchmarks.mentions"
      - "python -m benchmarks.audit_errors"
      - "python -m benchmarks.tables"
    no_skip: true

  - name: paper-table
    help: "Run one backbone of the paper on all six sets: textcnn, textrcnn or roberta"
    script:
      - >-
        python -m benchmarks.compare '--source=${vars.source}' --backbones ${vars.backbone}
        --datasets twitter,arc,scierc,parties,hyperpartisan,amazon
      - "python -m benchmarks.tables"
    no_skip: true

  - name: speed
    help: "Measure every speed figure beside its peer, and write the table in docs/"
    script:
      - "python -m benchmarks.interfaces '--source=${vars.source}'"
      - "python -m benchmarks.speed '--source=${vars.source}' --again"
      - "python -m benchmarks.tables"
    no_skip: true
