//! How alike two models are, in their hidden units and in their predictions. Rows are nodes.

use faer::Mat;
use ndarray::{Array2, ArrayView1, Axis};

/// Of two representations with centred columns, `X` and `Y`. Both lie from 0 to 1.
pub struct Similarity {
    /// Linear centred kernel alignment: `‖XᵀY‖² / (‖XᵀX‖ ‖YᵀY‖)`
    pub cka: f64,
    /// Orthogonal Procrustes: the sum of the singular values of `XᵀY`, over `‖X‖ ‖Y‖`.
    pub procrustes: f64,
}

pub fn similarity(x: &Array2<f32>, y: &Array2<f32>) -> Similarity {
    let [x, y] = [x, y].map(|matrix| {
        let matrix = matrix.mapv(f64::from);
        let means = matrix.sum_axis(Axis(0)) / matrix.nrows() as f64;
        matrix - means
    });
    let norm = |matrix: &Array2<f64>| matrix.iter().map(|value| value * value).sum::<f64>().sqrt();
    let cross = x.t().dot(&y);
    let singular =
        Mat::from_fn(cross.nrows(), cross.ncols(), |i, j| cross[(i, j)]).singular_values();
    Similarity {
        cka: norm(&cross).powi(2) / (norm(&x.t().dot(&x)) * norm(&y.t().dot(&y))),
        procrustes: singular.map_or(f64::NAN, |values| values.iter().sum()) / (norm(&x) * norm(&y)),
    }
}

/// The mean Jensen–Shannon divergence between the softmaxes of two rows, in nats: at most ln 2.
pub fn divergence(logits: &Array2<f32>, others: &Array2<f32>) -> f64 {
    fn softmax(row: ArrayView1<f32>) -> impl Iterator<Item = f64> {
        let peak = row.fold(f32::MIN, |peak, &logit| peak.max(logit));
        let raised = move |logit: &f32| f64::from(logit - peak).exp();
        let total: f64 = row.iter().map(raised).sum();
        row.into_iter().map(move |logit| raised(logit) / total)
    }
    let term = |p: f64, q: f64| if p > 0.0 { p * (2.0 * p / (p + q)).ln() / 2.0 } else { 0.0 };
    let rows = logits.rows().into_iter().zip(others.rows());
    let pairs = rows.flat_map(|(a, b)| softmax(a).zip(softmax(b)));
    pairs.map(|(p, q)| term(p, q) + term(q, p)).sum::<f64>() / logits.nrows() as f64
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn similarity_ignores_shifts_rotations_and_scale() {
        let x = array![[1.0, 0.0], [-1.0, 0.0], [0.0, 2.0], [0.0, -2.0]];
        let Similarity { cka, procrustes } =
            similarity(&x, &(x.dot(&array![[3.0, 4.0], [-4.0, 3.0]]) + 7.0));
        assert!((cka - 1.0).abs() + (procrustes - 1.0).abs() < 1e-12);
        // Against its first column alone, XᵀX = diag(2, 8) and XᵀY = (2, 0).
        let Similarity { cka, procrustes } = similarity(&x, &x.select(Axis(1), &[0]));
        assert!((cka - 2.0 / 68f64.sqrt()).abs() + (procrustes - 2.0 / 20f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn divergence_runs_from_zero_to_ln_2() {
        let found =
            divergence(&array![[900.0, 0.0], [1.0, 2.0]], &array![[0.0, 900.0], [5.0, 6.0]]);
        assert!((found - std::f64::consts::LN_2 / 2.0).abs() < 1e-12);
    }
}
