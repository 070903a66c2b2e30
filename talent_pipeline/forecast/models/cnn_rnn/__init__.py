"""The CNN-RNN of Xu, Yu, Guo and Wang (2019), doi:10.7544/issn1000-1239.2019.20180674."""
