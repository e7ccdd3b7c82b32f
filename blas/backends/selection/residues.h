/* Whether a product goes to a residue kernel. */
#ifndef CLB_RESIDUES_H
#define CLB_RESIDUES_H

#include "backends/selection/registry.h"

/* How many times as fast as the fallback residues are on an endless product. It is measured once
 * and then kept in the performance model, since it decides bits. 0 if it cannot be measured. */
double clb_residue_gain(struct clb_registry *registry, clutil_device *device,
                        enum clb_precision precision);

/* No device of this kind gains more. */
double clb_most_residue_gain(struct clb_residue_pair pair, enum clb_precision precision);

/* Whether residues would clearly end sooner, working in so many bytes. */
bool clb_residues_pay(struct clb_residue_pair pair, const clutil_device *device,
                      enum clb_precision precision, struct clb_shape shape, size_t room,
                      double gain);

#endif
