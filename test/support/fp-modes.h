/* The floating-point modes that a program may call the library in. */
#ifndef TEST_FP_MODES_H
#define TEST_FP_MODES_H

enum fp_mode { FP_DEFAULT, FP_UP, FP_DOWN, FP_TRUNCATE, FP_FLUSH, FP_TRAP, FP_MODES };

const char *fp_mode_name(enum fp_mode mode);

/* For this thread. A mode that the processor lacks is the default. */
void fp_mode_set(enum fp_mode mode);
/* Found by arithmetic, as fegetround does not ask every unit. */
enum fp_mode fp_mode_get(void);

#endif
