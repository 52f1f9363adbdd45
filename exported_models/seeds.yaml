# MobileNetV2-SSD with FPNLite, for seeds, on tiles of the view: Model Garden's `retinanet` experiment.
# `rbkeras train seeds` fills in the input paths and fits the schedule to --steps.
runtime:
  distribution_strategy: one_device
  num_gpus: 0
task:
  model:
    num_classes: 4  # background, seed of undetermined kind, vitreous, subretinal
    input_size: [160, 160, 3]
    min_level: 2  # a cell is 4 px, so that a 4 px seed survives
    max_level: 3
    anchor:
      anchor_size: 3.0  # 12 px, the smallest box that a seed is given
      num_scales: 1
      aspect_ratios: [1.0]
    backbone:
      type: mobilenet
      mobilenet:
        model_id: MobileNetV2
        filter_size_scale: 1.0
    decoder:
      type: fpn
      fpn:
        num_filters: 24
        use_separable_conv: true
    head:
      num_convs: 1
      num_filters: 24
      use_separable_conv: true
    detection_generator:
      pre_nms_top_k: 200
      max_num_detections: 40
      nms_version: v2
    norm_activation:
      activation: relu6
      norm_epsilon: 1.0e-5  # as the ImageNet weights were trained
      norm_momentum: 0.9
      use_sync_bn: false
  losses:
    focal_loss_alpha: 0.4
    box_loss_weight: 20
  per_category_metrics: true
  allow_image_summary: true
  train_data:
    global_batch_size: 16
    dtype: float32
    shuffle_buffer_size: 1000
    parser:
      aug_rand_hflip: true
      match_threshold: 0.5
      unmatched_threshold: 0.4
  validation_data:
    global_batch_size: 4
    dtype: float32
    drop_remainder: false
trainer:
  train_steps: 700
  validation_steps: -1
  max_to_keep: 1
  optimizer_config:
    optimizer:
      type: adam
      adam:
        global_clipnorm: 10.0
    learning_rate:
      type: cosine
      cosine:
        initial_learning_rate: 0.004
        alpha: 0.01
    warmup:
      type: linear
      linear:
        warmup_learning_rate: 0.0001
