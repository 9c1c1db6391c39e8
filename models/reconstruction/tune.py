T=dict(start=24,start2=12,close=10,smooth=5,refine=3,
 frac=2000,contact=30,cluster=15,pattern=.5,line=8,pair=20,topo=1.5,noise=.6,net=1.,sweeps=8,sweeps0=6,cap=.3,ramp=.5,best=8,sharp=1.1,e3=.55,r3=.7,s3=.5,topo3=.3,integ=0.,hot=0.)
