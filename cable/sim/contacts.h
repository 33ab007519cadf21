// Where the rod meets the clips, the hand and itself: springs, with Coulomb's friction on a second
// spring along the surface, after Cundall and Strack.
#ifndef CABLE_SIM_CONTACTS_H_
#define CABLE_SIM_CONTACTS_H_

#include "cable/sim/hand.h"
#include "cable/sim/rod.h"

enum { TP_MAX_CONTACTS = 128, TP_CLIP_BOXES = TP_CLIPS * TP_CLIP_PARTS };

typedef struct {
  int link;
  int other;      // a clip's box, then a part of the hand, then a later link
  float share;    // along the link, of the point that was nearest
  tp_vec3 shear;  // m
} tp_rod_contact;

typedef struct {
  tp_solid boxes[TP_CLIP_BOXES];
  tp_round_part hand[TP_HAND_PARTS];
  tp_vec3 hand_velocity[TP_HAND_PARTS];
  int count;
  tp_rod_contact near[TP_MAX_CONTACTS];  // in order of link, and then of other
} tp_contacts;

// Lists the pairs that are within 2 mm of touching. The fingers do not press on `held`, a link or
// -1, nor on its neighbours. Returns whether any pair is with the hand.
bool tp_contacts_find(tp_contacts *contacts, const tp_rod *rod, int held);
// Adds their forces to the rod, for one step.
void tp_contacts_push(tp_contacts *contacts, tp_rod *rod);

#endif
