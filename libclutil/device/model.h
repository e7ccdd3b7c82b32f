/* The performance model: seconds per unit of each kind of work, on each device. It has a lock of
 * its own, and takes no other. A NULL device stands for the machine. */
#ifndef CLU_MODEL_H
#define CLU_MODEL_H

#include "device/hardware.h"

/* A kind of work: a hash, which is the same in every process. */
typedef uint64_t clu_work;

clu_work clu_work_named(const char *name);
/* The same work in sizes near `units`, for when the time per unit depends on the size. */
clu_work clu_work_sized(clu_work work, double units);

/* Loads what is saved in the folder, which may be NULL. NULL on failure. */
clutil_model *clu_model_create(const char *folder);

void clu_model_record(clutil_model *model, const struct clu_hardware *device, clu_work work,
                      double units, double seconds);
bool clu_model_has_measured(clutil_model *model, const struct clu_hardware *device, clu_work work);
/* Whether to time this piece of work: the first few are timed, and then one in 32. */
bool clu_model_wants_sample(clutil_model *model, const struct clu_hardware *device, clu_work work);

/* Relative to other devices, for want of a measurement. */
double clu_guess_speed(const clutil_device_facts *facts);

/* A device with less than this share of the best one's speed could gain a few percent, and lose far
 * more. */
#define CLU_LEAST_USEFUL_SPEED (1.0 / 20)

/* The index of the only device that is guessed to be useful, or `count` if there are several. */
size_t clu_dominant_device(const struct clu_hardware *devices, size_t count);

/* Each device's time for the work. A device that has not been timed is compared, by guessed speed,
 * with the best that has. */
void clu_model_predict(clutil_model *model, const struct clu_hardware *devices, size_t count,
                       clu_work work, double units, double *seconds);

/* Gives devices that are alike the mean of their figures, unless those differ by the factor
 * `noise`. */
void clu_even_out(const struct clu_hardware *devices, size_t count, double *figures, double noise);

/* Replaces what is known of the work, for this process alone. */
void clu_model_assume(clutil_model *model, const struct clu_hardware *device, clu_work work,
                      double rate);

enum clu_direction { CLU_UP, CLU_DOWN };

clu_work clu_link_work(enum clu_direction direction, bool pinned);
/* Units per second. Before it is measured: a guess for a transfer, and else 0. */
double clu_model_rate(clutil_model *model, const struct clu_hardware *device, clu_work work);
/* Of one transfer from or to ordinary memory, until its end is noticed. */
double clu_model_transfer_seconds(clutil_model *model, const struct clu_hardware *device,
                                  enum clu_direction direction, size_t bytes);

#endif
