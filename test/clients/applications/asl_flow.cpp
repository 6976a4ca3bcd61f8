// asl_flow SIDE STEPS: lattice-Boltzmann flow through a square duct, with ASL.
#include "../client.hpp"

#include <acl/acl.h>
#include <acl/aclElementBase.h>
#include <acl/aclGenerators.h>
#include <aslDataInc.h>
#include <math/aslTemplates.h>
#include <num/aslLBGK.h>
#include <num/aslLBGKBC.h>

int main(int argc, char **argv) {
  if (argc != 3)
    return client::usage("SIDE STEPS");
  const int side = std::stoi(argv[1]);
  const asl::Block block(asl::makeAVec(2 * side, side, side), 1.);
  const asl::SPLBGK fluid(new asl::LBGK(block, acl::generateVEConstant(0.01), &asl::d3q15()));
  fluid->init();
  asl::LBGKUtilities(fluid).initF(acl::generateVEConstant(0., 0., 0.));
  std::vector<asl::SPNumMethod> walls{
      asl::generateBCConstantPressure(fluid, 1.1, {asl::X0}),
      asl::generateBCConstantPressure(fluid, 0.9, {asl::XE}),
      asl::generateBCNoSlip(fluid, {asl::Y0, asl::YE, asl::Z0, asl::ZE})};
  asl::initAll(walls);

  std::vector<double> density(fluid->getRho()->getEContainer()[0]->getSize());
  const auto step = [&] {
    fluid->execute();
    asl::executeAll(walls);
  };
  const auto fetch = [&] { acl::copy(fluid->getRho()->getEContainer()[0], density); };
  client::report(density, client::time_loop(std::stoi(argv[2]), step, fetch));
}
