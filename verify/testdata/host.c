// A C program around hosted/cthreads, built as a library.
void run_threads(void);

int main(void) {
	run_threads();
	return 0;
}
