#include "envs/sim/soft_links.h"

enum { LINK_SPANS = TP_SEGMENT_SPANS / TP_SEGMENT_LINKS };

// Rounds one segment's corners [TP_SEGMENT_LINKS + 1] into its spans' ends [TP_SEGMENT_SPANS].
static void smooth(const tp_vec3 *corners, tp_vec3 *vertices) {
  tp_vec3 directions[TP_SEGMENT_LINKS];
  for (int i = 0; i < TP_SEGMENT_LINKS; i++) {
    directions[i] = tp_unit(tp_sub(corners[i + 1], corners[i]));
  }
  for (int i = 0; i < TP_SEGMENT_LINKS; i++) {
    const int before = i > 0 ? i - 1 : i;
    const int after = i + 1 < TP_SEGMENT_LINKS ? i + 1 : i;
    const tp_vec3 change = tp_sub(directions[after], directions[before]);
    const tp_vec3 turn = tp_along(change, directions[i], -tp_dot(change, directions[i]));
    const float length = tp_distance(corners[i], corners[i + 1]);
    const tp_vec3 bulge = tp_scale(turn, -length / (float)(2 * (after - before)));
    for (int span = 1; span <= LINK_SPANS; span++) {
      const float t = (float)span / LINK_SPANS;
      *vertices++ = tp_along(tp_lerp(corners[i], corners[i + 1], t), bulge, t * (1 - t));
    }
  }
}

tp_frame tp_tip_on_last_link(const tp_arm *arm) {
  if (arm->segment_count == 0) return arm->mount;
  const float turns = (float)(arm->segment_count * TP_SEGMENT_LINKS);
  return tp_frame_at(tp_vec(0, 0, tp_link_length(&arm->segments[arm->segment_count - 1])),
                     tp_vec(0, 0, -turns * TP_PI / 2));
}

// A link is a chord, so the arc's end turns on by half as much as that did from the link before.
tp_frame tp_links_tip(const tp_arm *arm, const tp_frame *links) {
  const tp_frame *last = &links[tp_last_link(arm)], local = tp_tip_on_last_link(arm);
  tp_frame tip = tp_compose(last, &local);
  if (arm->segment_count == 0) return tip;
  tip.z = tp_unit(tp_lerp(last[-1].z, last->z, 1.5F));
  tip.y = tp_unit(tp_cross(tip.z, tip.x));
  tip.x = tp_cross(tip.y, tip.z);
  return tip;
}

void tp_links_centerline(const tp_arm *arm, const tp_frame *links, tp_centerline *body) {
  tp_vec3 *vertex = body->vertices;
  for (int n = 0; n < arm->node_count; n++)
    *vertex++ = tp_transform(&links[arm->nodes[n].link], arm->nodes[n].at);
  const tp_frame *link = &links[arm->joint_count];
  for (int s = 0; s < arm->segment_count; s++, vertex += TP_SEGMENT_SPANS) {
    const tp_vec3 end = tp_vec(0, 0, tp_link_length(&arm->segments[s]));
    tp_vec3 corners[TP_SEGMENT_LINKS + 1] = {vertex[-1]};
    for (int i = 1; i <= TP_SEGMENT_LINKS; i++) corners[i] = tp_transform(++link, end);
    smooth(corners, vertex);
  }
  for (const tp_attachment *attachment = arm->attachments;
       attachment < arm->attachments + arm->attachment_count; attachment++) {
    const tp_frame carrier =
        attachment->link == TP_ON_TIP ? tp_links_tip(arm, links) : links[attachment->link];
    *vertex++ = tp_transform(&carrier, attachment->from);
    *vertex++ = tp_transform(&carrier, attachment->to);
  }
}
