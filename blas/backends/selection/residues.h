/* Whether a product goes to a residue kernel. */
#ifndef CLB_RESIDUES_H
#define CLB_RESIDUES_H

#include "backends/selection/registry.h"

/* How many times as fast as the fallback residues are on an endless product, at best. */
double clb_guess_residue_gain(struct clb_residue_pair pair, enum clb_precision precision);

/* That, or less if a measurement says so. Since it decides bits, that is made only once, and kept
 * in the performance model. */
double clb_residue_gain(struct clb_registry *registry, clutil_device *device,
                        enum clb_precision precision);

/* Whether residues would clearly end sooner, working in so many bytes. */
bool clb_residues_pay(struct clb_residue_pair pair, const clutil_device *device,
                      enum clb_precision precision, struct clb_shape shape, size_t room,
                      double gain);

#endif
