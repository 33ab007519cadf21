// OMPL's RRT-Connect with FCL, as MoveIt pairs them, on the problems of `thread bench speed`.
#include <fcl/fcl.h>
#include <ompl/base/spaces/RealVectorStateSpace.h>
#include <ompl/config.h>
#include <ompl/geometric/SimpleSetup.h>
#include <ompl/geometric/planners/rrt/RRTConnect.h>

#include <chrono>
#include <fstream>

namespace {

namespace ob = ompl::base;
namespace og = ompl::geometric;
using Clock = std::chrono::steady_clock;
using Eigen::Isometry3d;
using Eigen::Vector3d;
using Shape = std::shared_ptr<fcl::CollisionGeometryd>;

constexpr int kJoints = 6;
constexpr double kTimeout = 5;   // s, as the library's
constexpr double kStep = 0.05;   // rad between a move's samples, about as the library's search
constexpr double kVoxel = 0.02;  // m

struct Joint {
  double lower, upper;
  Isometry3d origin;
  Vector3d axis;
};

struct Capsule {
  int link;
  double radius;
  Vector3d from, to;
};

struct Robot {
  std::vector<Joint> joints;
  std::vector<Capsule> capsules;
  std::vector<std::pair<Capsule, Capsule>> pairs;
};

struct Problem {
  std::vector<double> start, goal;
  std::vector<fcl::CollisionObjectd> shapes;
  std::string cloud;
};

Vector3d ReadVector(std::istream &in) {
  Vector3d vector;
  in >> vector[0] >> vector[1] >> vector[2];
  return vector;
}

Isometry3d ReadFrame(std::istream &in) {
  Isometry3d frame = Isometry3d::Identity();
  for (int column = 0; column < 4; column++) frame.affine().col(column) = ReadVector(in);
  return frame;
}

void ReadRobotLine(const std::string &word, std::istream &in, Robot &robot) {
  if (word == "joint") {
    Joint &joint = robot.joints.emplace_back();
    in >> joint.lower >> joint.upper;
    joint.origin = ReadFrame(in);
    joint.axis = ReadVector(in);
  } else if (word == "capsule") {
    Capsule &capsule = robot.capsules.emplace_back();
    in >> capsule.link >> capsule.radius;
    capsule.from = ReadVector(in);
    capsule.to = ReadVector(in);
  } else if (word == "pair") {
    size_t near = 0, far = 0;
    double from = 0, to = 0;
    in >> near >> far >> from >> to;
    const Capsule &whole = robot.capsules.at(near);
    const Vector3d way = whole.to - whole.from;
    robot.pairs.emplace_back(
        Capsule{whole.link, whole.radius, whole.from + from * way, whole.from + to * way},
        robot.capsules.at(far));
  }
}

void Read(std::istream &in, Robot &robot, std::vector<Problem> &problems) {
  for (std::string word; in >> word;) {
    if (word == "problem") {
      Problem &problem = problems.emplace_back();
      in >> word;
      for (int j = 0; j < 2 * kJoints; j++)
        in >> (j < kJoints ? problem.start : problem.goal).emplace_back();
    } else if (word == "box" || word == "cylinder") {
      const Isometry3d frame = ReadFrame(in);
      const Vector3d size = ReadVector(in);
      problems.back().shapes.emplace_back(word == "box"
                                              ? Shape(new fcl::Boxd(size))
                                              : Shape(new fcl::Cylinderd(size[0] / 2, size[2])),
                                          frame);
    } else if (word == "cloud") {
      in >> problems.back().cloud;
    } else {
      ReadRobotLine(word, in, robot);
    }
  }
}

// A capsule as FCL takes it: about its middle, and along z.
struct Part {
  int link;
  Isometry3d offset = Isometry3d::Identity();
  fcl::CollisionObjectd object;

  explicit Part(const Capsule &capsule)
      : link(capsule.link),
        object(Shape(new fcl::Capsuled(capsule.radius, (capsule.to - capsule.from).norm()))) {
    const Vector3d way = capsule.to - capsule.from + Vector3d(0, 0, 1e-9);
    offset.translate((capsule.from + capsule.to) / 2);
    offset.rotate(Eigen::Quaterniond::FromTwoVectors(Vector3d::UnitZ(), way));
  }

  const fcl::CollisionObjectd &Place(const Isometry3d *links) {
    object.setTransform(links[link] * offset);
    object.computeAABB();
    return object;
  }
};

// With so few shapes, testing their boxes in turn beats FCL's own broad phase.
bool Touch(const fcl::CollisionObjectd &a, const fcl::CollisionObjectd &b) {
  fcl::CollisionResultd result;
  return a.getAABB().overlap(b.getAABB()) && fcl::collide(&a, &b, {}, result) > 0;
}

class Validity : public ob::StateValidityChecker {
 public:
  Validity(const ob::SpaceInformationPtr &space, const Robot &robot,
           const std::vector<fcl::CollisionObjectd> &shapes)
      : StateValidityChecker(space),
        joints_(robot.joints),
        shapes_(shapes),
        parts_(robot.capsules.rbegin(), robot.capsules.rend()),
        pairs_(robot.pairs.begin(), robot.pairs.end()) {}

  bool isValid(const ob::State *state) const override {
    const double *angles = state->as<ob::RealVectorStateSpace::StateType>()->values;
    Isometry3d links[kJoints + 1] = {Isometry3d::Identity()};
    for (int j = 0; j < kJoints; j++)
      links[j + 1] = links[j] * joints_[j].origin * Eigen::AngleAxisd(angles[j], joints_[j].axis);
    for (Part &part : parts_) {
      const fcl::CollisionObjectd &placed = part.Place(links);
      for (const fcl::CollisionObjectd &shape : shapes_) {
        if (Touch(placed, shape)) return false;
      }
    }
    return std::none_of(pairs_.begin(), pairs_.end(), [&](std::pair<Part, Part> &pair) {
      return Touch(pair.first.Place(links), pair.second.Place(links));
    });
  }

 private:
  const std::vector<Joint> &joints_;
  const std::vector<fcl::CollisionObjectd> &shapes_;
  mutable std::vector<Part> parts_;
  mutable std::vector<std::pair<Part, Part>> pairs_;
};

struct Outcome {
  double milliseconds = NAN, length = NAN;
};

// The path is shortened as the library's is, by dropping waypoints. `spent` counts too.
Outcome Plan(const Robot &robot, const Problem &problem,
             const std::vector<fcl::CollisionObjectd> &shapes, Clock::duration spent) {
  auto space = std::make_shared<ob::RealVectorStateSpace>();
  for (int j = 0; j < kJoints; j++) {
    // Half a turn each way holds every pose, and is searched sooner than the whole range.
    const auto [low, high] = std::minmax({-M_PI, M_PI, problem.start[j], problem.goal[j]});
    space->addDimension(std::max(low, robot.joints[j].lower),
                        std::min(high, robot.joints[j].upper));
  }
  space->setLongestValidSegmentFraction(kStep / space->getMaximumExtent());
  og::SimpleSetup setup(space);
  setup.setStateValidityChecker(
      std::make_shared<Validity>(setup.getSpaceInformation(), robot, shapes));
  ob::ScopedState<> start(space), goal(space);
  start = problem.start;
  goal = problem.goal;
  setup.setStartAndGoalStates(start, goal);
  // Its own range, of about 3 rad, is faster here than 0.5 or 1.5.
  auto planner = std::make_shared<og::RRTConnect>(setup.getSpaceInformation());
  setup.setPlanner(planner);
  setup.setup();
  const auto began = Clock::now() - spent;
  if (planner->solve(ob::timedPlannerTerminationCondition(kTimeout)) !=
      ob::PlannerStatus::EXACT_SOLUTION)
    return {};
  setup.getPathSimplifier()->reduceVertices(setup.getSolutionPath());
  return {std::chrono::duration<double, std::milli>(Clock::now() - began).count(),
          setup.getSolutionPath().length()};
}

Outcome PlanInCloud(const Robot &robot, const Problem &problem, const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<octomap::point3d> points;
  for (float xyz[3]; file.read(reinterpret_cast<char *>(xyz), sizeof xyz);)
    points.emplace_back(xyz[0], xyz[1], xyz[2]);
  const auto began = Clock::now();
  auto tree = std::make_shared<octomap::OcTree>(kVoxel);
  for (const octomap::point3d &point : points) tree->updateNode(point, true, true);
  tree->updateInnerOccupancy();
  const std::vector shapes = {fcl::CollisionObjectd(Shape(new fcl::OcTreed(tree)))};
  return Plan(robot, problem, shapes, Clock::now() - began);
}

void WriteList(std::ostream &out, const char *key, const std::vector<Outcome> &outcomes,
               double Outcome::*field) {
  out << ", \"" << key << "\": [";
  for (const Outcome &outcome : outcomes) {
    out << (&outcome == outcomes.data() ? "" : ", ")
        << (std::isnan(outcome.*field) ? "null" : std::to_string(outcome.*field));
  }
  out << "]";
}

}  // namespace

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  const std::string folder = std::string(argv[1]) + "/";
  ompl::msg::noOutputHandler();
  ompl::RNG::setSeed(1);
  std::ifstream in(folder + "problems.txt");
  Robot robot;
  std::vector<Problem> problems;
  Read(in, robot, problems);
  if (robot.joints.size() != kJoints) return 2;
  std::vector<Outcome> from_shapes, from_clouds;
  for (const Problem &problem : problems) {
    from_shapes.push_back(Plan(robot, problem, problem.shapes, {}));
    from_clouds.push_back(
        problem.cloud.empty() ? Outcome{} : PlanInCloud(robot, problem, folder + problem.cloud));
  }
  std::ofstream out(folder + "results.json");
  out << R"({"name": "OMPL )" << OMPL_MAJOR_VERSION << "." << OMPL_MINOR_VERSION << " with FCL\"";
  WriteList(out, "path_ms", from_shapes, &Outcome::milliseconds);
  WriteList(out, "path_length", from_shapes, &Outcome::length);
  WriteList(out, "cloud_ms", from_clouds, &Outcome::milliseconds);
  out << "}\n";
  return out.flush() ? 0 : 1;
}
