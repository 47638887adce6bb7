# The command for each model in this folder. `go generate ./models` runs them all.
# An argument may be in single quotes, and holds no space.

# Activations
relu2onnx build 'tanh(x)' --domain x=-8:8 --eps 1e-4 --dtype float32 -o tanh_f32.onnx
relu2onnx build 'sigmoid(x)' --domain x=-12:12 --eps 1e-4 --dtype float32 --reproducible -o sigmoid_f32_reproducible.onnx
relu2onnx build 'gelu(x)' --domain x=-8:8 --eps 1e-4 --dtype float32 -o gelu_f32.onnx
relu2onnx build 'silu(x)' --domain x=-8:8 --eps 1e-6 --dtype float64 -o silu_f64.onnx
relu2onnx build 'softplus(x)' --domain x=-8:8 --eps 1e-3 --dtype float32 --max-depth 2 -o softplus_f32_shallow.onnx

# Elementary functions
relu2onnx build 'sin(x)' --domain x=-pi:pi --eps 1e-4 --dtype float32 --reproducible -o sin_f32_reproducible.onnx
relu2onnx build 'exp(x)' --domain x=-1:1 --eps 1e-9 --dtype float64 -o exp_f64.onnx
relu2onnx build 'log(x)' --domain x=1/100:10 --eps 1e-6 --dtype float64 --reproducible -o log_f64_reproducible.onnx
relu2onnx build 'sqrt(x)' --domain x=0:1 --eps 1e-4 --dtype float32 -o sqrt_f32.onnx

# Several inputs or outputs
relu2onnx build 'x*y' --domain x=-1:1,y=-1:1 --eps 1e-4 --dtype float32 --reproducible -o multiply_f32_reproducible.onnx
relu2onnx build 'hypot(x,y)' --domain x=-1:1,y=-1:1 --eps 1e-6 --dtype float64 -o hypot_f64.onnx
relu2onnx build 't+0.1*w' 'w-0.981*sin(t)+0.1*u' --domain t=-pi:pi,w=-4:4,u=-2:2 --eps 1e-4 --dtype float32 -o pendulum_f32.onnx

# Constructions from approximation theory
relu2onnx book sawtooth --folds 8 --dtype float32 -o book_sawtooth_f32.onnx
relu2onnx book square --eps 1e-9 --dtype float64 --reproducible -o book_square_f64_reproducible.onnx
relu2onnx book multiply --radius 4 --eps 1e-6 --dtype float64 -o book_multiply_f64.onnx
relu2onnx book product --factors 3 --eps 1e-3 --dtype float32 -o book_product_f32.onnx
relu2onnx book polynomial --coefficients 0,1,0,-1/6 --eps 1e-4 --dtype float32 -o book_polynomial_f32.onnx
relu2onnx book smooth '1/(3+x)' --domain x=-1:1 --eps 1e-4 --dtype float64 -o book_smooth_f64.onnx
relu2onnx book continuous 'cbrt(x)' --domain x=0:1 --eps 1e-3 --dtype float32 -o book_continuous_f32.onnx
relu2onnx book cosine --frequency 10 --eps 1e-4 --dtype float64 --reproducible -o book_cosine_f64_reproducible.onnx
relu2onnx book texture --frequency 20 --warp 'x^2/2' --envelope '1/(3+x)' --eps 1e-2 --dtype float64 -o book_texture_f64.onnx
relu2onnx book weierstrass --p 1/3 --a 4 --eps 1e-2 --dtype float64 -o book_weierstrass_f64.onnx
relu2onnx book bspline --degree 3 --eps 1e-3 --dtype float32 -o book_bspline_f32.onnx
relu2onnx besov 'abs(x-1/3)^0.7' --domain x=0:1 --degree 3 --s 2.4 --p 1/1.8 --r 1 --eps 1e-2 --dtype float64 -o besov_cusp_f64.onnx
