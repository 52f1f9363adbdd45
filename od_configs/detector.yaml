# MobileNetV2-SSD with FPNLite, for the optic disc and tumors: Model Garden's `retinanet` experiment.
# `rbkeras train detector` fills in the input paths and fits the schedule to --steps.
runtime:
  distribution_strategy: one_device
  num_gpus: 0
task:
  model:
    num_classes: 3  # background, disc, tumor
    input_size: [192, 256, 3]
    min_level: 3
    max_level: 6
    anchor:
      anchor_size: 2.2  # the smallest anchors are a little under a disc
      num_scales: 3
      aspect_ratios: [0.6, 1.0, 1.6]
    backbone:
      type: mobilenet
      mobilenet:
        model_id: MobileNetV2
        filter_size_scale: 1.0
    decoder:
      type: fpn
      fpn:
        num_filters: 48
        use_separable_conv: true
    head:
      num_convs: 2
      num_filters: 48
      use_separable_conv: true
    detection_generator:
      pre_nms_top_k: 200
      max_num_detections: 20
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
  train_steps: 1500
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
        initial_learning_rate: 0.002
        alpha: 0.01
    warmup:
      type: linear
      linear:
        warmup_learning_rate: 0.0001
