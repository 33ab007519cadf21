// The residual policy for rough dynamics. It corrects the commands that the robot file's model
// gives for a plan, from late readings of the tip, and keeps what it has learnt of the arm in a
// gated memory. It also sets each channel's dither, and so decides when that channel leaves its
// backlash. Training and control share all of this.
#ifndef HOST_POLICY_RECURRENT_H_
#define HOST_POLICY_RECURRENT_H_

#include "host/control/soft_command.h"
#include "host/control/tip_observer.h"

enum {
  TP_MEMORY_VALUES = 48,
  TP_MISS_VALUES = 5,  // the tip's shift along its three axes, and its turn about the first two
};

// Arrays of TP_SHORT_CHANNELS go by channel (see tp_channels), and are zero beyond the last.
typedef float tp_by_channel[TP_SHORT_CHANNELS];

// What a plan tells of one control step beforehand.
typedef struct {
  int count;           // of the channels
  tp_by_channel unit;  // a usual backlash
  tp_by_channel side;  // of the dither at even steps: 1 or -1

  // At the time of the reading that the step is given. A miss is in the sensor's deviations.
  tp_frame tip;
  tp_by_channel miss_by_shape[TP_MISS_VALUES];
  tp_by_channel shape_by_miss[TP_MISS_VALUES];  // the likeliest

  tp_by_channel shape, coming;  // the planned one, and how it is about to change
  // The command for a weightless arm, and what the arm's own mass and a usual load add to it.
  tp_by_channel weightless, for_mass, for_load;
  tp_tip_sensor sensor;
} tp_preview;

// Each value is about 1 in size.
typedef struct {
  float memory[TP_MEMORY_VALUES];
  tp_by_channel shift, dither;  // of the latest action
  float miss[TP_MISS_VALUES];
  tp_by_channel misshape;  // that would explain it
  tp_by_channel shape, coming, moved, for_mass;
  float side, clocks[3];
} tp_recurrent_observation;

// Each value is within [-1, 1].
typedef struct {
  tp_by_channel shift, dither;
  // These scale the three parts of the model's command.
  tp_by_channel gain;
  float compliance, load;
  // Each value of the memory goes the share (1 + gate) / 2 of the way to its content.
  float content[TP_MEMORY_VALUES], gate[TP_MEMORY_VALUES];
} tp_recurrent_action;

enum {
  TP_RECURRENT_OBSERVATIONS = sizeof(tp_recurrent_observation) / sizeof(float),
  TP_RECURRENT_ACTIONS = sizeof(tp_recurrent_action) / sizeof(float),
};

// It starts zeroed.
typedef struct {
  int steps;
  tp_by_channel first_shape;
  tp_recurrent_observation seen;
} tp_recurrent_state;

// For the step that begins at `frame`.
void tp_preview_at(const tp_arm *arm, tp_tip_sensor sensor, const tp_reference *reference,
                   float frame, tp_preview *preview);
// From the planned tip to a reading of it.
void tp_preview_miss(const tp_preview *preview, const tp_frame *reading,
                     float miss[TP_MISS_VALUES]);

// Completes `seen`.
void tp_recurrent_observe(tp_recurrent_state *state, const tp_preview *preview, double period,
                          const float miss[TP_MISS_VALUES]);
// Writes the rest values to command, not yet clipped, and ends the step.
void tp_recurrent_act(tp_recurrent_state *state, const tp_preview *preview,
                      const tp_recurrent_action *action, tp_by_channel command);

// The gradients of both, for training. `before` is the state between the two, and `dnext` is the
// gradient of the next step's observation.
void tp_recurrent_act_backward(const tp_recurrent_state *before, const tp_preview *preview,
                               const tp_recurrent_action *action, const tp_by_channel dcommand,
                               const tp_recurrent_observation *dnext, tp_recurrent_action *daction);
// `dseen` comes as the network's, gains what the memory passes on, and is then the step before's
// `dnext`. `dshape` gains the gradient of the true shape at the reading's time.
void tp_recurrent_observe_backward(const tp_preview *preview, const tp_recurrent_action *action,
                                   const tp_recurrent_observation *dnext,
                                   tp_recurrent_observation *dseen, double *dshape);

#endif
