//go:build unix

#include <pthread.h>
#include <stdlib.h>

#include "_cgo_export.h"

enum { THREADS = 8, CALLBACKS = 2000 };

static void *call_back(void *unused) {
	for (int i = 0; i < CALLBACKS; i++)
		step();
	return unused;
}

void run_threads(void) {
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, call_back, NULL) != 0)
			abort();
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	report();
}
