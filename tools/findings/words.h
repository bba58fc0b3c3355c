/* Phrases that findings share. They live as long as the diagnosis. */
#ifndef AFFSHIM_FINDINGS_WORDS_H
#define AFFSHIM_FINDINGS_WORDS_H

#include "tools/findings/tally.h"
#include "tools/util/phrases.h"

#define say(survey, ...) arena_format(&(survey)->diagnosis->arena, __VA_ARGS__)
#define words_time(survey, seconds) phrase_duration(&(survey)->diagnosis->arena, seconds)
#define words_join(survey, ...) phrase_join(&(survey)->diagnosis->arena, __VA_ARGS__)

/* Rounded, and kept from 0 to 100. */
int percent(double part, double whole);

/* "1 CPU", "47 CPUs"; "1.5 CPUs" for a small fraction. */
const char *words_count(struct survey *survey, double count, const char *noun);
/* "CPU 0", "CPUs 0-3". */
const char *words_cpus(struct survey *survey, const struct cpuset *cpus);
/* " at train.py:12", or nothing. */
const char *words_at(struct survey *survey, const struct origin *origin);
/* The library that made a call, or "the program". */
const char *words_caller(const struct origin *origin);
/* "the main thread of train.py", "a worker", "thread 42 of train.py". */
const char *words_thread(struct survey *survey, const struct thread *thread);
/* "OMP_NUM_THREADS=1", and then " (set by torchrun)" where that happened inside the job. */
const char *words_variable(struct survey *survey, const struct variable *variable);

/* "8 busy workers", "2 busy threads". */
const char *words_busy(struct survey *survey, const struct tally *tally);
/* "8 busy workers shared CPU 0"; for several masks, "groups of 4 busy threads each shared 1 CPU".
 */
const char *words_shared(struct survey *survey, const struct tally *tally);
/* "47 CPUs were idle". */
const char *words_idle(struct survey *survey, const struct tally *tally);
/* "from 2.1 s to 41 s", "for 9 s between 2.1 s and 41 s". */
const char *words_when(struct survey *survey, const struct tally *tally);
/* "they waited for a CPU 87% of the time, from 2.1 s to 41 s". */
const char *words_waited(struct survey *survey, const struct tally *tally);
/* ", and spun for 81% of their CPU time", or nothing where that is little or unknown. */
const char *words_spun(struct survey *survey, const struct tally *tally);

/* Sets the speed-up of the phase, and adds that of the whole run to the evidence if it is less. */
void finding_estimate(struct survey *survey, struct finding *finding, const struct tally *tally);
/* A finding on threads that queue while CPUs idle, with its evidence and speed-up filled in. */
struct finding *finding_from_queue(struct survey *survey, const struct tally *tally);

#endif
