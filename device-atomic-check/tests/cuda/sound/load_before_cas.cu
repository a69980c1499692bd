// Warns: a plain load gives a compare-and-swap loop its first guess.
__global__ void multiply(unsigned long long* product) {
    unsigned long long old = *product, guess;
    do {
        guess = old;
        double next = 2 * __longlong_as_double(guess);
        old = atomicCAS(product, guess, __double_as_longlong(next));
    } while (old != guess);
}

void run() {
    double* product = filled(1, 1.0);
    multiply<<<2, 4>>>((unsigned long long*)product);
    EXPECT(fetch(product) == 256);
}
