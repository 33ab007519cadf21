#include "core/robot/traced_line.h"

#include "core/robot/kinematics.h"

// m. Makers leave a shorter link with no shape where its neighbours' shapes hold it.
static const float kLongLink = 0.1F;
static const float kShortBase = 0.25F;  // m
// The line is as thick as the soft arm, or with none this. Searches take their scale from it. m
static const float kRigidRadius = 0.02F;

// Whether an attachment of these links lies abreast of the middle of a stretch.
static bool is_covered(const tp_arm *arm, const tp_pose *pose, int first_link, int last_link,
                       tp_vec3 from, tp_vec3 to) {
  const tp_vec3 middle = tp_lerp(from, to, 0.5F), way = tp_unit(tp_sub(to, from));
  for (int piece = tp_piece_count(arm); piece < tp_body_pieces(arm); piece++) {
    const tp_attachment *attachment = tp_attachment_of(arm, piece);
    if (attachment->link < first_link || attachment->link > last_link) continue;
    const float a = tp_dot(tp_sub(tp_pose_point(arm, pose, tp_place_on(piece, 0)), middle), way);
    const float b = tp_dot(tp_sub(tp_pose_point(arm, pose, tp_place_on(piece, 1)), middle), way);
    if (tp_min(a, b) <= attachment->radius && tp_max(a, b) >= -attachment->radius) return true;
  }
  return false;
}

// The line starts at the first joint if that slides, or if only air lies between it and the base's
// origin, as for an arm on a ceiling.
static tp_node first_node(const tp_arm *arm, const tp_pose *home, tp_vec3 base) {
  const tp_vec3 joint = home->links[1].origin;
  const bool stands =
      tp_distance(base, joint) < kShortBase || is_covered(arm, home, 0, 0, base, joint);
  return stands && !arm->joints[0].slides ? (tp_node){.at = base} : (tp_node){.link = 1};
}

void tp_trace_nodes(tp_arm *arm, tp_vec3 base) {
  tp_pose home;
  arm->node_count = 1;
  tp_pose_arm(arm, arm->home, &home);
  arm->nodes[0] = first_node(arm, &home, base);
  const float radius = arm->segment_count > 0 ? arm->segments[0].radius : kRigidRadius;
  const tp_vec3 start = tp_transform(&home.links[arm->nodes[0].link], arm->nodes[0].at);
  tp_vec3 before = start;
  for (int link = 1; link <= arm->joint_count; link++) {
    const tp_vec3 origin = home.links[link].origin;
    // Only the column may touch the floor, so it takes in the joints that lie in the base.
    const bool in_base = fabsf(origin.z) < 3 * radius && tp_distance(origin, start) < kShortBase;
    if (in_base || tp_min(tp_distance(origin, before), tp_distance(origin, home.bases[0].origin)) <
                       2 * TP_SHORTEST_PIECE)
      continue;
    arm->nodes[arm->node_count++] = (tp_node){.link = link, .radius = radius};
    before = origin;
  }
  arm->nodes[arm->node_count++] = (tp_node){arm->joint_count, arm->mount.origin, radius};
}

int tp_find_bare_link(const tp_arm *arm) {
  tp_pose home;
  tp_pose_arm(arm, arm->home, &home);
  for (int link = 1; link < arm->joint_count; link++) {
    const tp_vec3 from = home.links[link].origin, to = home.links[link + 1].origin;
    if (tp_distance(from, to) > kLongLink && !arm->joints[link].slides &&
        !is_covered(arm, &home, link - 1, link + 1, from, to))
      return link;
  }
  return 0;
}
