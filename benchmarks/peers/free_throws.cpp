// The free-throw model for TMB. Throws at the same time share one latent state.
#include <TMB.hpp>

template <class Type>
Type objective_function<Type>::operator()() {
  DATA_VECTOR(y);
  DATA_SPARSE_MATRIX(X);
  DATA_IVECTOR(state);  // Of each throw.
  DATA_IVECTOR(step);   // Of each state: its place in `gaps`, or -1 if it starts a sequence.
  DATA_VECTOR(gaps);    // The distinct gaps.
  PARAMETER_VECTOR(beta);
  PARAMETER(log_theta);
  PARAMETER(log_sd);
  PARAMETER_VECTOR(form);  // With unit variance.

  vector<Type> r = exp(-exp(log_theta) * gaps);
  vector<Type> variance = Type(1) - r * r;
  vector<Type> log_variance = log(variance);
  Type twice = form.size() * log(2 * M_PI);
  for (int i = 0; i < form.size(); i++) {
    int j = step(i);
    if (j < 0) {
      twice += form(i) * form(i);
    } else {
      Type innovation = form(i) - r(j) * form(i - 1);
      twice += innovation * innovation / variance(j) + log_variance(j);
    }
  }

  Type loss = twice / 2, sd = exp(log_sd);
  vector<Type> eta = X * beta;
  for (int t = 0; t < y.size(); t++) {
    Type x = eta(t) + sd * form(state(t));
    loss += log(Type(1) + exp(y(t) > 0 ? -x : x));
  }
  return loss;
}
