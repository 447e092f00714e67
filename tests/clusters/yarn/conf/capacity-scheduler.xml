<?xml version="1.0"?>
<configuration>
  <property><name>yarn.scheduler.capacity.resource-calculator</name><value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value></property>
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>1.0</value></property>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,other</value></property>

  <!-- Either queue, and one user in it, may fill the node. -->
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.default.maximum-capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.default.user-limit-factor</name><value>2</value></property>
  <property><name>yarn.scheduler.capacity.root.other.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.other.maximum-capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.other.user-limit-factor</name><value>2</value></property>
</configuration>
