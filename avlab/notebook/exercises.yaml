# cases: the arguments, then the right answer. mistakes: a likely wrong answer to the first case, then its hint.
standard-error:
  cases:
    - [90, 100, 0.03]
    - [450, 500, 0.0134]
    - [5, 20, 0.0968]
  hint: "First find p = correct / total, then use the formula under 'Training and test rows'."
  mistakes:
    - [0.0009, "That is the variance. Take its square root."]
    - [3, "That is in per cent. Give a fraction."]
  moral: "To halve the error, you need four times the rows."
crop:
  cases:
    - [[[1, 2, 3], [4, 5, 6], [7, 8, 9]], 1, 0, 2, 1, [[2, 3]]]
    - [[[1, 2, 3], [4, 5, 6], [7, 8, 9]], 0, 1, 1, 2, [[4], [7]]]
  hint: "An image is indexed as image[rows, columns], and a slice ends at start + size."
  mistakes:
    - [[[4], [7]], "Rows come first in an array, and y counts rows."]
  moral: "Boxes are given as (x, y), and arrays are indexed as [y, x]."
mel:
  cases:
    - [700, 781.1728]
    - [1000, 999.9855]
    - [8000, 2840.023]
  hint: "Use the left-hand formula under 'MFCC', with np.log10."
  mistakes:
    - [1798.7169, "np.log is the natural logarithm. The formula uses np.log10."]
  moral: "The octave from 4 to 8 kHz spans fewer mels than the first kilohertz."
frames:
  cases:
    - [1000, 256, 100, 8]
    - [256, 256, 100, 1]
    - [22050, 256, 100, 218]
  hint: "The first frame uses up `length` samples, and each further one needs `hop` more."
  mistakes:
    - [10, "The last frames would run past the end. Subtract the frame's length first."]
    - [7, "You have counted the hops. There is one more frame than that."]
  moral: "A second of the paper's sound gives over 200 frames, which is why they are stretched to a fixed number."
cepstrum:
  cases:
    - [[4, 3, 2, 1], 1, 3.1543]
    - [[14, 13, 12, 11], 1, 3.1543]
    - [[1, 5, 5, 1], 2, -5.6569]
  hint: "With m counted from 0, as np.arange does, the formula's m - 1/2 becomes m + 0.5."
  mistakes:
    - [6.8498, "The formula counts m from 1, and np.arange from 0. Use + 0.5."]
    - [1.4359, "These are already logarithms."]
  moral: "Adding 10 to every level left c1 unchanged: only c0 knows how loud the sound is."
dct-mean:
  cases:
    - [[[1, 2], [3, 4]], 5]
    - [[[9, 9, 9]], 15.5885]
  hint: "Add up the pixels, and divide by the square root of their number."
  mistakes:
    - [2.5, "That divides by MN. The factor is one over its square root."]
  moral: "It is the mean brightness times a constant, so dropping it removes a uniform change of light."
energy:
  cases:
    - [[4, -2, 1, 1], 2, 0.9091]
    - [[3, 4], 1, 0.36]
  hint: "Square first, then compare the sum of values[:count] with the sum of all."
  mistakes:
    - [0.75, "Energy is the square of a coefficient, not its size."]
  moral: "Energy is not identity: the first coefficient holds most of the energy, and says the least about shape."
haar:
  cases:
    - [[1, 3, 5, 9], [2.8284, 9.8995]]
    - [[2, 2], [2.8284]]
  hint: "Add each even-numbered value to the next one (row[0::2] and row[1::2]), and scale the sum."
  mistakes:
    - [[2, 7], "That is the mean. Haar's filter divides by the square root of 2."]
  moral: "With the square root of 2, sums and differences together keep the row's energy."
band-size:
  cases:
    - [120, 160, 2, 1200]
    - [120, 160, 3, 300]
    - [120, 160, 4, 80]
  hint: "Each level halves both the rows and the columns. np.ceil rounds up."
  mistakes:
    - [4800, "Both sides are halved, so each level leaves a quarter."]
  moral: "At level 4, the band is about as small as the paper's DCT vector."
noise-gain:
  cases:
    - [4, 1, 10, 0.6325]
    - [1, 1, 0, 1]
    - [1, 4, -6, 0.9976]
  hint: "Solve the SNR formula for the noise power that you need, then turn a ratio of powers into one of amplitudes."
  mistakes:
    - [0.4, "That is the factor on power. Samples scale by its square root."]
  moral: "Each 20 dB is a factor of ten in amplitude."
standardise:
  cases:
    - [[1, 3], [4, 8], [2, 6]]
    - [[0, 0, 6, 6], [3, 9], [0, 2]]
  hint: "Subtract a mean and divide by a deviation (np.std), both from the training values."
  mistakes:
    - [[-1, 1], "You used the test rows' own mean and deviation. That is a leak: use the training rows'."]
  moral: "Nothing that is fitted, not even a mean, may see the test rows."
area:
  cases:
    - [[1, 4, 4, 1], [1, 1, 3, 3], 6]
    - [[0, 0, 2], [0, 2, 0], 2]
  hint: "np.roll(y, -1) puts each point's successor in its place."
  mistakes:
    - [12, "That is twice the area."]
    - [7, "Close the contour: the last point is followed by the first."]
  moral: "The inner contour's area is how far the mouth is open."
damping-ratio:
  cases:
    - [20, 400, 0.5]
    - [60, 900, 1]
  hint: "Divide the damping by the critical damping."
  mistakes:
    - [1, "The critical damping is twice the square root."]
  moral: "Check it with the sliders: at a ratio of 1, the response to a steady pull just stops overshooting."
explained:
  cases:
    - [[2, -2], [1, -1], 0.75]
    - [[1, -1], [0, 0], 0]
    - [[1, -1], [-1, 1], -3]
    - [[1, -1], [2, 0], 0]
  hint: "Use the first formula under 'Three kinds of model'."
  mistakes:
    - [0.25, "That is the share that is not explained. Subtract it from 1."]
  moral: "Predicting no motion scores 0, and a confident wrong prediction scores below that."
match:
  cases:
    - [[0.5, 0.9], [0.2, 0.2, 0.4, 0.4], 0.45]
    - [[0.3], [0.3, 0.7], 1]
  hint: "Join x and 1 - x with np.concatenate, take np.minimum with the weights, and divide its sum by the coded input's sum."
  mistakes:
    - [0.75, "Dividing by the weights gives the choice value. The match divides by the input."]
  moral: "The match falls as the box would have to grow, so the vigilance limits the boxes' size."
bayes:
  cases:
    - [[4, 1], [1, 2], [0.6667, 0.3333]]
    - [[9, 1, 1], [0, 1, 3], [0.0, 0.25, 0.75]]
  hint: "Multiply the two, then scale the products to sum to 1."
  mistakes:
    - [[0.625, 0.375], "Logarithms add, and likelihoods multiply."]
    - [[4, 2], "Probabilities must sum to 1."]
  moral: "One stream's zero is a veto, however sure the other is. Mass on ignorance avoids that."
dempster:
  cases:
    - [[0.6, 0.2, 0.2], [0.1, 0.5, 0.4], 0.32]
    - [[1, 0, 0], [0, 1, 0], 1]
  hint: "They conflict where one says A and the other B. Not knowing conflicts with nothing."
  mistakes:
    - [0.3, "They also conflict where the first says B and the second A."]
  moral: "At K = 1 the rule would divide by zero. avlab then answers that it doesn't know."
false-accepts:
  cases:
    - [[-2, 0, 1, 1, 3], 1, 0.6]
    - [[0, 0], 5, 0]
  hint: "Compare the scores with the threshold, and take the mean of the answers."
  mistakes:
    - [0.2, "A score that equals the threshold is accepted."]
    - [3, "That is a count. Divide by the number of trials."]
  moral: "Ties matter when a system gives few distinct scores."
bayes-threshold:
  cases:
    - [0.01, 4.5951]
    - [0.5, 0]
    - [0.9, -2.1972]
  hint: "The odds after the evidence are the odds before it, prior / (1 - prior), times the likelihood ratio. Set them to 1."
  mistakes:
    - [-4.5951, "The sign is wrong: rare true claims need more evidence, not less."]
    - [1.9956, "The scores use the natural logarithm."]
  moral: "With calibrated scores, the threshold follows from the situation, and needs no trials."
adapt:
  cases:
    - [1, [4, 6], 8, 1.8]
    - [[1, 0], [[5, 2], [5, 4]], 2, [3.0, 1.5]]
  hint: "Use the formula under 'Supervectors', with n = len(frames), and the mean along axis 0."
  mistakes:
    - [4.2, "More frames should move the mean further. The count goes on top."]
  moral: "With as many frames as the relevance, the mean moves half way."
weights:
  cases:
    - [[1, 4], [0.8, 0.2]]
    - [[2, 2, 200], [0.4975, 0.4975, 0.005]]
  hint: "Take 1 / variances, and divide by its sum."
  mistakes:
    - [[0.2, 0.8], "The noisier stream should count for less."]
  moral: "A ruined stream gets almost no weight, so fusion is never much worse than the better stream."
